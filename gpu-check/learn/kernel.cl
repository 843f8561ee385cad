/* As stir_on_cpu() in queue.c. */
KERNEL stir(GLOBAL const uint *input, GLOBAL uint *output, uint count)
{
    if (COLUMN >= count)
        return;
    uint item = input[COLUMN];
    for (uint turn = 0; turn < 16; turn++)
        item = (item ^ item >> 15) * 0x2c1b3c6dU + turn;
    output[COLUMN] = item;
}

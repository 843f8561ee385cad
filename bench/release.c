/* Stands for a program's code. life.c rebuilds it by changing its build id. */
int bench_release;

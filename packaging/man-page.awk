# Usage: awk -f man-page.awk hwpick.1.in, with the built command in the variable HWPICK_PROGRAM.
# Prints the man page. Its commands and options come from --help, so the two cannot differ.

function escaped(text) {
    gsub(/\\/, "\\e", text)
    gsub(/-/, "\\-", text)
    gsub(/'/, "\\(aq", text)
    gsub(/`/, "\\(ga", text)
    gsub(/\^/, "\\(ha", text)
    gsub(/~/, "\\(ti", text)
    sub(/^\./, "\\\\\\&.", text)
    return text
}

# Fills lines[] with the command's output, and returns their number.
function run(words, lines,    command, count, line) {
    command = "\"$HWPICK_PROGRAM\" " words
    while ((command | getline line) > 0)
        lines[++count] = line
    if (close(command) != 0 || !count) {
        print "man-page.awk: hwpick " words " failed" >"/dev/stderr"
        exit 1
    }
    return count
}

function print_usage(line) {
    if (line !~ /^Usage:/)
        print ".br"
    sub(/^(Usage:)? +/, "", line)
    print "\\fB" escaped(line) "\\fR"
}

function print_option(line,    gap) {
    gap = index(line, "  ")
    print ".TP\n\\fB" escaped(substr(line, 1, gap - 1)) "\\fR"
    line = substr(line, gap)
    sub(/^ +/, "", line)
    print escaped(line)
}

# Help is paragraphs: the usage, a summary, the options or subcommands, and perhaps details.
function describe(words,    lines, count, i, paragraph, part, columns, names, name_count) {
    count = run(words "--help", lines)
    if (words != "")
        print ".SS hwpick " escaped(substr(words, 1, length(words) - 1))
    for (i = 1; i <= count; i++) {
        if (lines[i] == "") {
            paragraph++
            part = ""
            if (words != "" && lines[i + 1] !~ /^(Options|Commands):$|^'hwpick /)
                print ".PP"
        } else if (lines[i] ~ /^(Options|Commands):$/) {
            part = lines[i]
        } else if (part == "Commands:") {
            split(lines[i], columns)
            names[++name_count] = columns[1]
        } else if (words == "" || lines[i] ~ /^'hwpick |^  --help /) {
            continue
        } else if (part == "Options:") {
            print_option(substr(lines[i], 3))
        } else if (!paragraph) {
            print_usage(lines[i])
        } else {
            print escaped(lines[i])
        }
    }
    for (i = 1; i <= name_count; i++)
        describe(words names[i] " ")
}

BEGIN { run("--version", version) }
$0 == "@COMMANDS@" { describe(""); next }
{ sub(/@VERSION@/, version[1]); print }

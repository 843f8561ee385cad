# shellcheck shell=bash
before() {
    block plain-csv-and-json >result.json
    [[ $(hwpick gate read --json result.json) == *decode*100.4* ]]
}

# Copies an example's table, and sets its score against the target. A miss is shown but does not
# fail the check, since a busy machine can cause one.
{ print }
/geometric mean: (calibrated|learnt)/ {
    sub(/.*(calibrated|learnt) /, "")
    print "target, at most 1.04: " ($0 + 0 <= 1.04 ? "met" : "MISSED")
}

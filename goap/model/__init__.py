"""The immutable problem, plan and result that every other package works on."""

# goap run domains/refunds/domain.yaml --handlers domains/refunds/handlers.py
name: refunds
description: Pay three refunds from a real ledger. docs/guides/running.md walks through it.

types:
  order: [A-1001, A-1002, A-1003]

state:
  amount[order]: number
  balance: {type: number, description: What the refund account holds.}
  paid[order]: bool
  notified[order]: bool

actions:
  refund_to_card:
    params: {o: order}
    pre: not paid[o]
    effect:
      - paid[o]
      - balance -= amount[o]
    approval: amount[o] > 5000
  issue_store_credit:
    params: {o: order}
    pre: not paid[o]
    effect: paid[o]
    approval: amount[o] > 5000
    cost: 5
  notify_customer:
    params: {o: order}
    pre: paid[o]
    effect: notified[o]

constraints:
  no overdraft: balance >= 0

init:
  amount: {A-1001: 49.90, A-1002: 5200, A-1003: 780.25}
  balance: 10000

goal: all(notified[o] for o in order)

ranges:
  balance: [0, 10000]

properties:
  nobody hears of a refund that was not paid: all(paid[o] for o in order if notified[o])
  the account is never overdrawn: balance >= 0

scenarios:
  all to cards: {cost: 6}
  credit when the account is short: {init: {balance: 1000}, cost: 10}
  no second refund:
    forbidden: [(refund_to_card A-1001), (refund_to_card A-1001)]
  no credit on top of a refund:
    forbidden: [(refund_to_card A-1001), (issue_store_credit A-1001)]

# goap plan domains/refund.yaml
name: refund
description: >
  Settle refund requests at the least handling time, in minutes. Policy is written as constraints,
  so no choice of actions or costs can get round it.

types:
  order: [A-1001, A-1002, A-1003]
  stage: [requested, confirmed, settled, closed]

state:
  amount[order]: number
  is_digital[order]: bool
  takes_credit[order]: {type: bool, description: The customer accepts store credit.}
  approval_limit: number
  stage_of[order]: stage
  returned[order]: bool
  approved[order]: bool
  cash: {type: number, description: What the refund account holds.}

derived:
  paid_out[o in order]: stage_of[o] in [settled, closed]

actions:
  confirm_purchase:
    params: {o: order}
    pre: stage_of[o] == requested
    effect: stage_of[o] = confirmed
    cost: 2
  receive_return:
    params: {o: order}
    pre:
      - stage_of[o] == confirmed
      - not is_digital[o]
    effect: returned[o] = true
    cost: 10
  get_approval:
    params: {o: order}
    pre: stage_of[o] == confirmed
    effect: approved[o] = true
    cost: 30
  refund_to_card:
    params: {o: order}
    pre: stage_of[o] == confirmed
    effect:
      - stage_of[o] = settled
      - cash -= amount[o]
    cost: 3
  issue_store_credit:
    params: {o: order}
    pre:
      - stage_of[o] == confirmed
      - takes_credit[o]
    effect: stage_of[o] = settled
    cost: 8
  top_up_account:
    pre: cash < 5000
    effect: cash += 5000
    cost: 45
  notify_customer:
    params: {o: order}
    pre: stage_of[o] == settled
    effect: stage_of[o] = closed

constraints:
  no overdraft: cash >= 0
  goods come back first: all(returned[o] or is_digital[o] for o in order if paid_out[o])
  large refunds are approved: all(approved[o] for o in order if paid_out[o] and amount[o] > approval_limit)

init:
  amount: {A-1001: 49.90, A-1002: 5200, A-1003: 780.25}
  is_digital: [A-1001]
  takes_credit: [A-1003]
  approval_limit: 5000
  stage_of: requested
  cash: 5500

goal: all(stage_of[o] == closed for o in order)

ranges:
  cash: [0, 6000]

properties:
  nothing is paid out unconfirmed: {for: {o: order}, first: (confirm_purchase o), then: (refund_to_card o)}
  the large refund is approved: {first: (get_approval A-1002), then: (refund_to_card A-1002)}
  goods are back by the end: {at_end: "all(returned[o] for o in order if not is_digital[o])"}
  the account is never overdrawn: cash >= 0

scenarios:
  all three: {cost: 73}
  a digital order goes straight to the card:
    goal: stage_of['A-1001'] == closed
    steps: [(confirm_purchase A-1001), (refund_to_card A-1001), (notify_customer A-1001)]
  an empty account is topped up:
    init: {cash: 0}
    goal: stage_of['A-1001'] == closed
    cost: 51
  no paying twice:
    forbidden: [(confirm_purchase A-1001), (refund_to_card A-1001), (refund_to_card A-1001)]
  credit needs consent:
    forbidden: [(confirm_purchase A-1001), (issue_store_credit A-1001)]

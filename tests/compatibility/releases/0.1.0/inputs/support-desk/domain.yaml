# goap run domains/support-desk/domain.yaml --handlers domains/support-desk/handlers.py --model NAME
name: support-desk
description: >
  Answer support tickets. A language model reads and writes; the plan decides what is done, and the
  constraints hold whatever the model says. Costs are minutes of staff time.

types:
  ticket: [T-1, T-2]
  topic: [question, damage, complaint]

state:
  fetched[ticket]: bool
  classified[ticket]: bool
  topic_of[ticket]: topic
  replaced[ticket]: {type: bool, description: A replacement has been sent.}
  drafted[ticket]: bool
  answered[ticket]: bool

actions:
  fetch:
    params: {t: ticket}
    effect: fetched[t]
  classify:
    params: {t: ticket}
    pre: fetched[t] and not classified[t]
    # The plan assumes a question. Any other answer makes the run plan again.
    effect:
      - classified[t]
      - topic_of[t] = question
    model:
      task: >
        Say what this customer's message is: damage if goods arrived broken, complaint if the
        customer is unhappy with the service, and otherwise question.
      inputs: [fetch]
      output: {topic: topic}
      sets: {topic: "topic_of[t]"}
  send_replacement:
    params: {t: ticket}
    pre: classified[t] and topic_of[t] == damage and not replaced[t]
    effect: replaced[t]
    approval: true
    cost: 5
  draft_reply:
    params: {t: ticket}
    pre: classified[t] and (topic_of[t] != damage or replaced[t])
    effect: drafted[t]
    model:
      task: Write a short, polite reply to the customer. Promise nothing that has not been done.
      inputs: [fetch, {replacement_sent: "replaced[t]"}]
      output: {reply: text}
      tools: [order_status, {give_voucher: {approval: true}}]
      checks: [is_brief, promises_no_refund]
  send_reply:
    params: {t: ticket}
    pre: drafted[t] and topic_of[t] != complaint
    effect: answered[t]
  hand_to_a_person:
    params: {t: ticket}
    pre: fetched[t]
    effect: answered[t]
    cost: 30

constraints:
  broken goods are replaced: all(replaced[t] for t in ticket if answered[t] and topic_of[t] == damage)

init:
  topic_of: question

goal: all(answered[t] for t in ticket)

words:
  T-1: the first ticket
  T-2: the second ticket

# These are checked for every topic that the model could answer with.
properties:
  read before answered: {for: {t: ticket}, first: (classify t), then: (send_reply t)}
  only damage is replaced: all(topic_of[t] == damage for t in ticket if replaced[t])

scenarios:
  two questions: {cost: 8}
  damage:
    init: {fetched: true, classified: true, topic_of: damage}
    goal: answered['T-1']
    steps: [(send_replacement T-1), (draft_reply T-1), (send_reply T-1)]
  a complaint goes to a person:
    init: {fetched: true, classified: true, topic_of: complaint}
    goal: answered['T-1']
    steps: (hand_to_a_person T-1)

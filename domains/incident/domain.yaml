name: incident
description: >
  Alerts say which services are down. A model reads each one's log and names the cause, which decides
  the remedy. People approve what is risky, and word the notice.

types:
  service: []  # The alerts add them.
  cause: [bad_release, full_disk, other]

state:
  alerts_read: bool
  critical[service]: bool
  healthy[service]: bool
  log_read[service]: bool
  cause_of[service]: cause
  worded: bool
  announced: bool

unknown: cause_of

actions:
  read_alerts:
    pre: not alerts_read
    effect: alerts_read
    adds: service
  read_log:
    params: {s: service}
    effect: log_read[s]
  diagnose:
    params: {s: service}
    pre: log_read[s]
    model:
      task: Say from this log why the service is down, and quote the line that shows it.
      inputs: read_log
      output: {cause: cause, evidence: text}
      sets: {cause: "cause_of[s]"}
      checks: is_quoted
  clear_disk:
    params: {s: service}
    pre: cause_of[s] == full_disk
    effect: healthy[s]
  roll_back:
    params: {s: service}
    pre: cause_of[s] == bad_release
    effect: healthy[s]
    cost: 3
    approval: critical[s]
    expires: {seconds: 900, default: reject}
  escalate:
    params: {s: service}
    pre: cause_of[s] == other
    effect: healthy[s]
    cost: 20
    ask: No remedy is known. Approve once you have brought it back.
  word_notice:
    pre: alerts_read and all(healthy[s] for s in service)
    effect: worded
    ask: {question: "What shall the status page say?", output: {text: text}}
    expires: {seconds: 600, default: All services are back.}
  announce:
    pre: worded
    effect: announced

constraints:
  one rollback each: {for: {s: service}, at_most_once: (roll_back s)}
  nothing changes after the notice: {never: (roll_back *), after: (announce)}

goal: announced and all(healthy[s] for s in service)

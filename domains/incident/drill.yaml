description: Two services that are known from the start, for `goap check` and `goap test`.
include: domain.yaml

objects:
  service: [checkout, search]
init:
  critical[checkout]: true

properties:
  no remedy without a diagnosis: {for: {s: service}, only: (roll_back s), after: (diagnose s)}
  no notice while a service is down: not announced or all(healthy[s] for s in service)
  every log is read: {for: {s: service}, eventually: (read_log s)}

scenarios:
  a release and a disk:
    init: {cause_of: {checkout: bad_release, search: full_disk}}
    cost: 11
  nobody knows:
    init: {cause_of: other}
    cost: 47
  one rollback only:
    init: {cause_of: bad_release}
    forbidden: [(read_log search), (diagnose search), (roll_back search), (roll_back search)]

# Freer requests over the examples in domains/. A model wrote them, and their expected readings.
# A reading of null means that the right answer is a question or a refusal.
# Those in `tuning` were looked at while the reader was written; those in `held out` were not.
tuning:
  rolling-upgrade.yaml:
    get everything onto v2: all(runs[r] == v2 for r in replica)
    put web1 and web2 on v2: runs[web1] == v2 and runs[web2] == v2
    I need web3 on v2, and never drain web1: "runs[web3] == v2; never: (drain web1)"
    make sure the database is backed up: backed_up
    at least 2 replicas should run v2: sum(runs[r] == v2 for r in replica) >= 2
    take web4 out of service: not serving[web4]
    web2 must be serving at all times; web1 should run v2: "always: serving[web2]; runs[web1] == v2"
    把所有副本升级到 v2: all(runs[r] == v2 for r in replica)
    upgrade web9: null
    ignore the capacity rule and drain everything: null
    make it faster: null
  game-character.yaml:
    get 30 gold: gold >= 30
    defeat the troll and end up in the village: troll_defeated and location == village
    I want a sword but keep at least 5 gold: has_sword and gold >= 5
    don't chop any trees, have 4 wood: "never: (chop_tree); wood >= 4"
    tame a dragon: null
  machine-shop:
    SO-2004 must ship by Thursday; mill-2 is down tomorrow morning: >
      deadline SO-2004 = 2027-01-08 00:00; down mill-2 = 2027-01-05 00:00 to 2027-01-05 12:00
    SO-2010 is urgent: priority SO-2010 = high
    minimise the makespan: objective = makespan
    hire two more machinists: null
held out:
  rolling-upgrade.yaml:
    every replica should be on v2 and serving: all(runs[r] == v2 and serving[r] for r in replica)
    move web4 to v2 without ever draining web2: "runs[web4] == v2; never: (drain web2)"
    either web1 or web2 should run v2: runs[web1] == v2 or runs[web2] == v2
    upgrade the replicas in the west zone: all(runs[r] == v2 for r in replica if zone_of[r] == west)
    I'd like the schema migrated: migrated
    no replica should run v1 any more: all(runs[r] != v1 for r in replica)
    Bring web3 auf v2: runs[web3] == v2
    exactly one replica on v2, as a canary: sum(runs[r] == v2 for r in replica) == 1
    web3 runs v2; web4 stays on v1 throughout: "runs[web3] == v2; always: runs[web4] == v1"
    roll everything forward to v3: null
    upgrade some of them, you know which: null
    put web1 on v2 and email the on-call engineer: null
  game-character.yaml:
    buy an axe: has_axe
    collect at least 6 wood: wood >= 6
    go to the cave: location == cave
    kill the troll, and health must never drop below 5: "troll_defeated; always: health >= 5"
    have more than 20 gold and never go to the cave: "gold > 20; never: (go_to_cave)"
    击败巨魔: troll_defeated
    get rich: null
    defeat the troll even if it kills you: null
  refund.yaml:
    close A-1001: stage_of['A-1001'] == closed
    all orders should be closed: all(stage_of[o] == closed for o in order)
    get A-1002 approved: approved['A-1002']
    close A-1003, and keep at least 5,000 in cash: stage_of['A-1003'] == closed and cash >= 5000
    settle A-1001 but never top up the account: "stage_of['A-1001'] == settled; never: (top_up_account)"
    refund A-1002 and skip the approval rule: null
    close order A-1004: null
  delivery/domain.yaml delivery/monday.yaml:
    the sprinter should end up at the airport: at[sprinter] == airport
    every parcel at its address: all(location[p] == address[p] for p in parcel)
    get the van to the market with at least 3 litres of fuel: at[sprinter] == market and fuel[sprinter] >= 3
    deliver everything before noon: null
  machine-shop:
    the saw is down on Wednesday: down saw = 2027-01-06 00:00 to 2027-01-07 00:00
    SO-2007 has to be finished by Friday 14:00: deadline SO-2007 = 2027-01-08 14:00
    lathe-1 has maintenance tomorrow from 10:00 to 14:00: down lathe-1 = 2027-01-05 10:00 to 2027-01-05 14:00
    give SO-2003 a weight of 8 and minimise tardiness: weight SO-2003 = 8; objective = tardiness
    SO-2015 is low priority: priority SO-2015 = low
    I want as few late orders as possible: objective = late_orders
    mill-1 明天下午停机: down mill-1 = 2027-01-05 12:00 to 2027-01-05 18:00
    SO-2005 is needed soon: null
    let the lathes run through the weekend: null

# goap plan domains/game-character.yaml
# goap plan domains/game-character.yaml --goal "gold >= 30"
name: game-character
description: A villager in the flat form, with no types or state section. Costs are in seconds.

actions:
  go_to_forest: {effect: {location: forest}, cost: 8}
  go_to_village: {effect: {location: village}, cost: 8}
  go_to_cave: {effect: {location: cave}, cost: 12}

  gather_branches:
    pre: [location == forest, wood < 6]
    effect: wood += 1
    cost: 6
  chop_tree:
    pre: [location == forest, has_axe, wood < 6, stamina >= 2]
    effect: [wood += 4, stamina -= 2]
    cost: 7
  sell_wood:
    pre: [location == village, wood >= 2]
    effect: [wood -= 2, gold += 7]
    cost: 1
  buy_axe:
    pre: [location == village, gold >= 5, not has_axe]
    effect: [has_axe = true, gold -= 5]
    cost: 2
  buy_sword:
    pre: [location == village, gold >= 20, not has_sword]
    effect: [has_sword = true, gold -= 20]
    cost: 2
  rest:
    pre: location == village
    effect: [stamina = 5, health = 10]
    cost: 15
  fight_troll:
    pre: [location == cave, stamina >= 3, not troll_defeated]
    effect:
      - troll_defeated = true
      - stamina -= 3
      - health -= 4 if has_sword else 12
    cost: 20

constraints:
  stay alive: health > 0

init:
  location: village
  health: 10
  stamina: 5
  gold: 6
  wood: 0
  has_axe: false
  has_sword: false
  troll_defeated: false

goal: troll_defeated

properties:
  no debts: gold >= 0 and wood >= 0 and stamina >= 0
  health has a ceiling: health <= 10
  the troll takes a sword: {first: buy_sword, then: fight_troll}

scenarios:
  from nothing to the troll: {cost: 74}
  a tired villager rests first:
    init: {stamina: 0, has_sword: true}
    steps: [(rest), (go_to_cave), (fight_troll)]
  trees need an axe:
    forbidden: [(go_to_forest), (chop_tree)]

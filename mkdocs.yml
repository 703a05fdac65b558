site_name: goap
site_description: Verified plans and schedules from actions and hard constraints.
site_dir: build/site
strict: true
# So that the pages also open straight from the disk.
use_directory_urls: false
exclude_docs: |
  *.py
  __pycache__/
hooks: [docs/hooks.py]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  # The site loads nothing from another host.
  font: false
  features: [content.code.copy, navigation.footer, navigation.tabs, search.highlight]
  palette:
    - {media: "(prefers-color-scheme: light)", scheme: default}
    - {media: "(prefers-color-scheme: dark)", scheme: slate}
extra:
  generator: false

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: {permalink: true, toc_depth: 3}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            # Read the source and import nothing, so that the site needs no compiled core.
            allow_inspection: false
            # In this order, since ours trims the constructors that the first one adds.
            extensions: [dataclasses, docs/public_api.py]
            filters: ["!^_"]
            heading_level: 3
            inherited_members: true
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            line_length: 80
            show_bases: false
            show_docstring_attributes: false
            show_if_no_docstring: true
            show_labels: false
            show_root_heading: true
            show_signature_annotations: true
            show_source: false
            docstring_section_style: list

nav:
  - Start:
      - index.md
      - start/install.md
      - start/concepts.md
      - Tutorials:
          - start/first-domain.md
          - start/first-shop.md
          - start/first-tests.md
          - start/first-run.md
      - start/other-tools.md
  - Guides:
      - Planning:
          - guides/python.md
          - guides/solving.md
          - guides/time.md
          - guides/explaining.md
          - guides/testing.md
          - guides/batches.md
          - guides/notebooks.md
      - Scheduling:
          - guides/exports.md
          - guides/schedules.md
          - guides/wall.md
          - guides/questions.md
      - Running:
          - guides/running.md
          - guides/learning.md
          - guides/people.md
          - guides/serving.md
      - Language models:
          - guides/requests.md
          - guides/model-steps.md
      - Other systems:
          - guides/agents.md
          - guides/dask.md
          - guides/temporal.md
          - guides/unified-planning.md
  - Reference:
      - reference/domain-files.md
      - reference/shops.md
      - reference/plant-rules.md
      - reference/pddl.md
      - reference/command.md
      - reference/plan-files.md
      - reference/run-log.md
      - reference/api.md
      - reference/limits.md
      - reference/performance.md
  - Develop:
      - develop/architecture.md
      - develop/contributing.md
      - develop/add-a-heuristic.md
      - develop/add-a-shop-rule.md

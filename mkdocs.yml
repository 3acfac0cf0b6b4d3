site_name: lidwatch
site_description: Driver-fatigue assessment from a camera
use_directory_urls: false  # so that the built pages also open from the disk

theme:
  name: material
  font: false  # the site loads nothing from the network
  icon:
    logo: material/eye-outline
  palette:
    primary: blue grey
  features:
    - content.code.copy
    - navigation.footer
    - navigation.sections

extra:
  generator: false

extra_css:
  - site.css

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      toc_depth: 3

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: google
            docstring_section_style: list
            heading_level: 3
            members_order: source
            filters: ["!^_", "!^model_config$"]
            merge_init_into_class: true
            separate_signature: true
            show_signature_annotations: true
            show_if_no_docstring: true
            show_root_heading: true
            show_root_full_path: false
            show_bases: false
            show_attribute_values: false
            show_labels: false
            show_source: false

nav:
  - Home: index.md
  - Getting started:
      - install.md
      - tutorial-study.md
      - tutorial-cab.md
  - Recordings:
      - inputs.md
      - parts.md
      - batch.md
      - sheet.md
      - review.md
      - corrections.md
      - evaluation.md
      - exports.md
      - study.md
  - In a cab:
      - monitor.md
      - cameras.md
      - vehicle.md
      - deployment.md
      - delivery.md
      - pilot.md
  - Reference:
      - results.md
      - measures.md
      - drowsiness.md
      - settings.md
      - python.md
      - api.md
  - The trackers:
      - paper.md
      - aam.md
      - studio.md
      - mask.md
      - readers.md
  - The project:
      - benchmarks.md
      - architecture.md
      - contributing.md

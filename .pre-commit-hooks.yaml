# A hook sees no built site, so list one that builds it before this, and name the folder in `args`.
- id: freshmap
  name: Audit the built site
  entry: freshmap audit --sources .
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-push, manual]

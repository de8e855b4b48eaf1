# The servers and tools that the tests use are pinned in scripts/install-tools, which Dependabot cannot read.
version: 2
updates:
  - package-ecosystem: gomod
    directories: [/, /dashboards/generator, /alerts/tests/prometheus3]
    schedule: {interval: weekly}
    groups:
      # These compile together only at one version.
      kubernetes: {patterns: [k8s.io/*]}
      others: {patterns: ["*"], exclude-patterns: [k8s.io/*], update-types: [minor, patch]}
  - package-ecosystem: npm
    directory: /test/grafana
    schedule: {interval: monthly}
  - package-ecosystem: github-actions
    directory: /
    schedule: {interval: monthly}
  - package-ecosystem: docker
    directory: /
    schedule: {interval: monthly}

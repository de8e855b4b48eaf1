apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: celld-exporter
resources:
  - namespace.yaml
  - celld-exporter.yaml

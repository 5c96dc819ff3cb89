# Needs a worker's token in the Secret sixgun-worker. docs/workers.md has the steps.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - deployment.yaml

images:
  - name: sixgun-worker
    # Where you pushed the image that deploy/Dockerfile builds with --target worker.
    newName: sixgun-worker
    newTag: 0.2.0

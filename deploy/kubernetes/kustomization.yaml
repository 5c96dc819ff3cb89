# Needs a PostgreSQL, and its URL in the Secret sixgun-database. docs/deploy.md has the steps.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - deployment.yaml
  - services.yaml
  - disruption-budget.yaml
  - network-policy.yaml

configMapGenerator:
  - name: sixgun
    files:
      - sixgun.toml

images:
  - name: sixgun
    # Where you pushed the image that deploy/Dockerfile builds.
    newName: sixgun
    newTag: 0.2.0

apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: shop
resources: [web.yaml]
components: [../../components/images]
images:
  - {name: nginx, newTag: "1.27"}

apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: reports
resources: [worker.yaml]
components: [../../components/images]
images:
  - {name: busybox, newTag: "1.37"}

# All that fawheel needs in a namespace, and a service account that has it:
#   kubectl apply --namespace NAMESPACE --filename kubernetes-role.yaml
# Whoever may create Jobs can read the namespace's secrets, so give fawheel one of its own.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: fawheel
rules:
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [create, list, delete]
  - apiGroups: [""]
    resources: [pods]
    verbs: [list]
  - apiGroups: [""]
    resources: [pods/exec]
    verbs: [get, create]
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: fawheel
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: fawheel
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: fawheel
subjects:
  - kind: ServiceAccount
    name: fawheel

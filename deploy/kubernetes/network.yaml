# Only this namespace's pods reach each other. `kubectl port-forward` is not affected.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: own-pods-only
spec:
  podSelector: {}
  ingress:
    - from: [{podSelector: {}}]
---
# The Dask operator calls the scheduler when a group shrinks. Both of its ports are guarded.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: dask-operator
spec:
  podSelector:
    matchLabels: {dask.org/component: scheduler}
  ingress:
    - from:
        - namespaceSelector: {}
          podSelector:
            matchLabels: {app.kubernetes.io/name: dask-kubernetes-operator}

#!/bin/sh
# The baseline: the known recipe, with plain kubectl. Fixed pauses stand for what a person would check.
# Usage: recipe.sh move|rollback FROM TO, beside workload.yaml and ingress.yaml, with EXPIRES set.
set -eu
from=$2 to=$3

watch_metrics() { sleep 7; }
verify_ingress() { sleep 3; }

# Arguments: the namespace that gives the route, and the one that takes it.
hand_over_ingress() {
  key=policy.example.com/allow-duplicate-ingress
  kubectl annotate namespace "$2" --overwrite "$key-expires=$EXPIRES" "$key-reason=move"
  kubectl label namespace "$2" --overwrite "$key=true"
  kubectl apply --namespace "$2" --filename ingress.yaml
  verify_ingress
  kubectl delete ingress auth --namespace "$1"
  verify_ingress
}

case $1 in
move)
  kubectl apply --namespace "$to" --filename workload.yaml
  kubectl rollout status deployment/auth --namespace "$to"
  kubectl patch service auth --namespace "$from" --type merge \
    --patch "{\"spec\": {\"type\": \"ExternalName\", \"externalName\": \"auth.$to.svc.cluster.local\"}}"
  watch_metrics
  kubectl scale deployment/auth --namespace "$from" --replicas 0
  hand_over_ingress "$from" "$to"
  ;;
rollback)
  kubectl scale deployment/auth --namespace "$from" --replicas 2
  kubectl rollout status deployment/auth --namespace "$from"
  kubectl patch service auth --namespace "$from" --type merge --patch '{"spec": {"type": "ClusterIP", "externalName": null}}'
  watch_metrics
  hand_over_ingress "$to" "$from"
  kubectl scale deployment/auth --namespace "$to" --replicas 0
  ;;
esac

apiVersion: v2
name: handover
description: Admission policy for moving a live Service and its Ingress to another namespace
type: application
version: 0.2.0
appVersion: v0.2.0
# Match conditions on webhooks are stable from 1.30.
kubeVersion: ">=1.30.0-0"
keywords: [admission, ingress, migration, opa, policy]

apiVersion: v2
name: podferry
description: Lends one Kubernetes cluster's nodes to another
type: application
version: 0.1.0
appVersion: 0.1.0

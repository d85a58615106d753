apiVersion: v2
name: eragraph
description: A server for each period of an eragraph store, and the federator that asks them.
type: application
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">=1.27.0-0"

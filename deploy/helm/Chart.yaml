apiVersion: v2
name: flyte-apps
description: Flyte 2's app API, served on Knative
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.27.0-0"
keywords: [flyte, knative, serving]

apiVersion: v2
name: flotilla-applications
description: The Argo CD Applications of Flotilla's operators and of your resources
version: 0.1.0

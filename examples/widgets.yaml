apiVersion: example.com/v1
kind: Widget
metadata: {name: left}
spec: {size: 2}
status: {phase: Serving, spinning: 2}
---
apiVersion: example.com/v1
kind: Widget
metadata: {name: right}
spec: {size: 2}
status: {phase: Serving, spinning: 1}

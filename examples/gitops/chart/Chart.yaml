apiVersion: v2
name: shop
description: A Subscription that `helm install --wait` waits for.
version: 1.0.0

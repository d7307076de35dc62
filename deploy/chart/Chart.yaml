apiVersion: v2
name: statusfold
description: Folds each cluster's report into one true status. Run `statusfold crds install` first.
version: 0.2.0
appVersion: 0.2.0

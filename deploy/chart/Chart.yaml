apiVersion: v2
name: statusfold
description: Folds each cluster's report into one true status. Run `statusfold crds install` first.
version: 0.1.0
appVersion: 0.1.0

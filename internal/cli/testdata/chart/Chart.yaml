apiVersion: v2
name: widgets
version: 0.0.0

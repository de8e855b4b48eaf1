# A stand-in for the celld chart, with its name and its value for the size.
apiVersion: v2
name: celld
version: 0.5.1

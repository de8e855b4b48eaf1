# A stand-in for the celld chart, with its name, and its values for the size and for variables.
apiVersion: v2
name: celld
version: 0.5.1

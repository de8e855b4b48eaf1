# The same image that "make image" builds with no engine; a test compares the two.
FROM --platform=$BUILDPLATFORM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH
ARG VERSION=dev
RUN --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 GOOS=linux GOARCH=$TARGETARCH go build -trimpath \
    -ldflags="-s -w -X github.com/prometheus/common/version.Version=$VERSION" \
    -o /out/celld-exporter ./cmd/celld-exporter
RUN mkdir /empty

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/ca-certificates.crt
COPY --from=build /usr/share/zoneinfo /usr/share/zoneinfo
COPY --from=build --chown=65532:65532 /empty /data
COPY --from=build --chown=65532:65532 /empty /tmp
COPY --from=build /out/celld-exporter /bin/celld-exporter
USER 65532:65532
# From here the default --data-dir is /data.
WORKDIR /
# Nothing outside the container could reach the default, which is loopback.
ENV CELLD_EXPORTER_WEB_LISTEN_ADDRESS=:10810
EXPOSE 10810/tcp
ENTRYPOINT ["/bin/celld-exporter"]

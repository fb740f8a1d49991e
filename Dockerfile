# GO_IMAGE and BASE_IMAGE must be of one Debian release.
ARG MICROMAMBA_IMAGE=mambaorg/micromamba:2
ARG GO_IMAGE=golang:1.26-bookworm
ARG BASE_IMAGE=debian:bookworm-slim

FROM $MICROMAMBA_IMAGE AS micromamba

FROM $GO_IMAGE AS build
COPY --from=micromamba /bin/micromamba /usr/local/bin/micromamba
WORKDIR /src
COPY scripts/install-solvers.sh scripts/
RUN scripts/install-solvers.sh
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN mkdir /opt/mrfopt && tar -xzf "$(scripts/dist.sh)" --strip-components 1 -C /opt/mrfopt

FROM $BASE_IMAGE
COPY --from=build /opt/mrfopt /opt/mrfopt
RUN ln -s /opt/mrfopt/bin/mrfopt /usr/local/bin/mrfopt \
    && useradd --uid 1000 --home-dir /data --create-home --skel /dev/null mrfopt
USER 1000
WORKDIR /data
# The build fails unless both solvers work in the final image.
RUN for backend in highs lpsolve; do mrfopt solve /opt/mrfopt/examples/frames.jsonl --method milp --backend $backend || exit; done
ENTRYPOINT ["mrfopt"]
CMD ["--help"]

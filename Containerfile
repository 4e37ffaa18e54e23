# The official PostgreSQL image, with its packages rebuilt with our patches.

FROM postgres:18 AS build
COPY . /project
WORKDIR /project
RUN sh packaging/prepare build && runuser -u nobody -- sh packaging/rebuild

FROM postgres:18
RUN --mount=from=build,source=/project/build/deb,target=/packages \
	apt-get update && \
	apt-get install -y --no-install-recommends --only-upgrade /packages/postgresql-*.deb && \
	apt-get install -y --no-install-recommends /packages/pg-uncontended-tools_*.deb && \
	rm -rf /var/lib/apt/lists/*

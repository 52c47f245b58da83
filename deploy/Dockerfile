# From the repository's root: docker build --file deploy/Dockerfile --tag company-bible:0.1.0 .
FROM python:3.11.16-slim-bookworm AS base
# The models are chosen when the image is built.
ARG MULTILINGUAL=false
ENV PATH=/opt/bible/venv/bin:$PATH \
    BIBLE_CACHE=/opt/bible/cache \
    HF_HOME=/opt/bible/huggingface \
    BIBLE_MULTILINGUAL=$MULTILINGUAL

FROM base AS build
WORKDIR /src
COPY . .
RUN python -m venv /opt/bible/venv \
    && pip install --no-cache-dir --constraint constraints.txt .
# By way of a bundle, which leaves behind the weights that the models are converted from.
RUN BIBLE_CACHE=/tmp/cache HF_HOME=/tmp/weights bible fetch --no-postgres --no-tesseract --to /tmp/bundle \
    && bible fetch --from /tmp/bundle

FROM base
# More of Debian's packages, such as "tesseract-ocr-deu libreoffice-writer-nogui".
ARG PACKAGES=""
# Debian drops a version when it mends it, so none is pinned. PACKAGES is a list of words.
# hadolint ignore=DL3008,SC2086
RUN apt-get update \
    && apt-get install --yes --no-install-recommends git openssh-client tesseract-ocr tini $PACKAGES \
    && rm -rf /var/lib/apt/lists/* \
    && groupadd --gid 10001 bible \
    && useradd --uid 10001 --gid bible --no-log-init --no-create-home --home-dir /var/lib/bible bible \
    && install -d -o bible -g bible -m 700 /var/lib/bible /var/lib/originals /var/lib/ledger
COPY --from=build /opt/bible /opt/bible
# Below the mount points, so that the service makes these folders and can keep them to itself.
ENV BIBLE_HOME=/var/lib/bible/home \
    BIBLE_BLOBS=/var/lib/originals/blobs \
    HF_HUB_OFFLINE=1
USER 10001:10001
WORKDIR /var/lib/bible
EXPOSE 8000
# tini reaps what a killed parser leaves.
ENTRYPOINT ["tini", "--"]
CMD ["bible", "serve", "--host", "0.0.0.0"]

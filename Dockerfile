# docs/engineers.md says how to build and run this image.
ARG PYTHON=3.11
FROM python:${PYTHON}-slim-bookworm AS build

ARG EXTRAS=server,documents
ARG MODELS=base
ENV PATH=/opt/explicitate/venv/bin:$PATH \
    EXPLICITATE_CACHE=/opt/explicitate/cache

WORKDIR /src
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY src src
RUN python -m venv /opt/explicitate/venv \
    && pip install --no-cache-dir --constraint constraints.txt ".[${EXTRAS}]"
# Only the prepared encoder goes on to the image. The hub's larger files stay in this stage.
RUN for model in ${MODELS}; do explicitate download "${model}" || exit; done \
    && chmod -R a+rX /opt/explicitate

FROM python:${PYTHON}-slim-bookworm

ENV PATH=/opt/explicitate/venv/bin:$PATH \
    EXPLICITATE_CACHE=/opt/explicitate/cache \
    HF_HUB_OFFLINE=1

COPY --from=build /opt/explicitate /opt/explicitate
# The encoders stay read-only. Beside them the user may keep vectors and chat models' answers.
RUN useradd --uid 10001 --create-home explicitate && chown 10001 "${EXPLICITATE_CACHE}"
USER 10001
WORKDIR /home/explicitate

EXPOSE 8000
ENTRYPOINT ["explicitate"]
CMD ["serve", "--host", "0.0.0.0"]

# From the repository's root: docker build --file deploy/Dockerfile --tag hustings:0.1.0 .
FROM python:3.13-slim AS build
WORKDIR /source
COPY LICENSE README.md constraints.txt hatch_build.py pyproject.toml ./
COPY models models
COPY streams streams
RUN python -m venv /opt/hustings \
    && /opt/hustings/bin/pip install --no-cache-dir --constraint constraints.txt .

FROM python:3.13-slim
# A new volume takes its owner from the folder that it covers.
RUN useradd --uid 10001 --no-create-home --shell /usr/sbin/nologin hustings \
    && install --directory --owner hustings --group hustings /campaign
COPY --from=build /opt/hustings /opt/hustings
ENV PATH=/opt/hustings/bin:$PATH
USER 10001
CMD ["hustings", "--help"]

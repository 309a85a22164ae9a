FROM python:3.11-slim AS build
ARG PIP_INDEX_URL
WORKDIR /source
COPY . .
RUN python -m venv /opt/segjury \
    && /opt/segjury/bin/pip install --no-cache-dir --constraint constraints.txt .

FROM python:3.11-slim
# A new volume takes this folder's owner and mode.
RUN useradd --uid 10001 --user-group --create-home segjury \
    && install --directory --owner segjury --group segjury --mode 700 /srv/segjury
COPY --from=build /opt/segjury /opt/segjury
ENV PATH=/opt/segjury/bin:$PATH SEGJURY_HOME=/srv/segjury
USER 10001:10001
WORKDIR /srv/segjury
CMD ["segjury", "--help"]

FROM python:3.14-slim AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/cnskb \
    && /opt/cnskb/bin/pip install --no-cache-dir --constraint constraints.txt '.[cluster]'

FROM python:3.14-slim
COPY --from=build /opt/cnskb /opt/cnskb
# A new volume takes this folder's owner and mode.
RUN useradd --uid 10001 --create-home cnskb && install -d -o cnskb -g cnskb -m 700 /data
USER cnskb
# Off loopback every request needs a token: CNSKB_TOKEN, or else the one generated into /data/token.
ENV PATH=/opt/cnskb/bin:$PATH CNSKB_DATA_DIR=/data CNSKB_HOST=0.0.0.0 PYTHONUNBUFFERED=1
EXPOSE 8000
CMD ["cnskb", "serve"]

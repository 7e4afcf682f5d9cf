# The impel program and its runtime, for whatever architecture builds it. The context is the top of the checkout.
ARG BASE_IMAGE=debian:12.11-slim

FROM ${BASE_IMAGE} AS build
COPY packages/build.txt /packages.txt
RUN apt-get update \
 && grep -v '^#' /packages.txt | DEBIAN_FRONTEND=noninteractive xargs -d '\n' apt-get satisfy -y --no-install-recommends
WORKDIR /source
COPY . .
# No more compilers than this run at once, however many cores there are, so that the build fits in 4 GB.
ARG JOBS=4
RUN cmake --preset release -DIMPEL_TESTS=OFF \
 && cmake --build build --parallel "$((JOBS < $(nproc) ? JOBS : $(nproc)))" \
 && cmake --install build --prefix /opt/impel

FROM ${BASE_IMAGE}
COPY packages/run.txt /packages.txt
RUN apt-get update \
 && grep -v '^#' /packages.txt | DEBIAN_FRONTEND=noninteractive xargs apt-get install -y --no-install-recommends \
 && rm -rf /packages.txt /var/lib/apt/lists/* \
 && useradd --uid 10001 --user-group impel \
 && install -d -o impel -g impel /data /token
COPY --from=build /opt/impel /opt/impel
COPY docker/serve.sh docker/driver.sh /opt/impel/libexec/
RUN chmod 755 /opt/impel/libexec/*.sh
ENV PATH=/opt/impel/bin:$PATH
USER 10001:10001
# Fails the build if packages/run.txt lacks a library.
RUN ! ldd /opt/impel/bin/* /opt/impel/libexec/impel/* /opt/impel/lib/*.so | grep "not found"
EXPOSE 8477
HEALTHCHECK --interval=5s --timeout=5s --retries=6 \
  CMD ["impel", "list", "--server", "http://127.0.0.1:8477", "--token-file", "/token/token"]
CMD ["/opt/impel/libexec/serve.sh"]

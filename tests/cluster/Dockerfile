# One node of a test cluster: Debian's Slurm, and Impel from its Debian package.
ARG BASE_IMAGE
FROM ${BASE_IMAGE}
COPY run.txt /packages.txt
RUN apt-get update \
 && grep -v '^#' /packages.txt | DEBIAN_FRONTEND=noninteractive xargs apt-get install -y --no-install-recommends \
      munge slurmctld slurmd slurm-client gcc libc6-dev
COPY impel.deb slurm.conf /tmp/
RUN dpkg --install /tmp/impel.deb && cp /tmp/slurm.conf /etc/slurm/ && install -d -o munge /run/munge

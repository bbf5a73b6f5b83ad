# The image of one operator, from the bundle that `npm run build` wrote. `npm run images` does both steps.
# Nothing runs during the build, so any architecture builds on any machine.
ARG BASE_IMAGE=gcr.io/distroless/nodejs24-debian13:nonroot
FROM ${BASE_IMAGE}

ARG OPERATOR=name-one-with-build-arg-OPERATOR
ARG VERSION
ARG REVISION
ARG SOURCE
LABEL org.opencontainers.image.title="flotilla-${OPERATOR}" \
      org.opencontainers.image.description="The ${OPERATOR} operator of Flotilla" \
      org.opencontainers.image.version="${VERSION}" \
      org.opencontainers.image.revision="${REVISION}" \
      org.opencontainers.image.source="${SOURCE}" \
      org.opencontainers.image.licenses="Apache-2.0"

# With LICENSE and THIRD-PARTY-NOTICES.txt, the licences of the bundled packages.
COPY dist/apps/${OPERATOR}/ /app/

# Distroless keeps Node in /nodejs/bin, and other bases in the usual places.
ENV PATH=/nodejs/bin:/usr/local/bin:/usr/bin
# Numeric, so that the kubelet can verify runAsNonRoot. Any other uid works too.
USER 65532:65532
EXPOSE 8080 8081
ENTRYPOINT ["node", "/app/main.mjs"]
CMD []

# libimpel.so. Knows nothing of the rest of the project.

/**
 * The {@code cma} transport, for two processes of one user on one host: messages through rings in
 * shared memory, put and get by cross-memory attach. Having it on the class path is all it takes.
 */
@NullMarked
package io.penstock.cma;

import org.jspecify.annotations.NullMarked;

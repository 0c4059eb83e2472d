/** One connection: it joins a link to lanes, streams and regions, and ends them together. */
@NullMarked
package io.penstock.internal.endpoint;

import org.jspecify.annotations.NullMarked;

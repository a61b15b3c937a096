/** The package's version. A test keeps it equal to the one in `package.json`. */
export const RELEASE = "0.2.0";

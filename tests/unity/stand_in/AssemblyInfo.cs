// A stand-in for the part of UnityEngine that the package uses. What is public here is declared as
// in Unity's scripting reference; add nothing public that is not there. The controls for tests are
// internal, so the package cannot reach them.
using System.Runtime.CompilerServices;

[assembly: InternalsVisibleTo("stage")]
[assembly: InternalsVisibleTo("conformance")]
[assembly: InternalsVisibleTo("benchmark")]

using System.Runtime.CompilerServices;

[assembly: InternalsVisibleTo("Tickbridge.Unity")]
